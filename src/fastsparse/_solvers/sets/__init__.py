"""Working sets: a loss on some of X's columns, in the form that the compiled solver takes."""
