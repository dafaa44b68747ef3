"""`audit`: a fixed suite of attacks on a sample of the rows, and the folder that it writes."""
