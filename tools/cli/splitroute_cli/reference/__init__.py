"""The pages that are generated from the public topics' records. `make schemas` writes them."""
