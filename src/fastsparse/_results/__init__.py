"""What comes out: immutable, and never holding X."""
