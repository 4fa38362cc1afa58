"""What the chapters show, computed once and kept in the results store."""
