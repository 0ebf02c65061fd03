"""Best subsets: a search on a pool of columns, then a proof where one is in reach."""
