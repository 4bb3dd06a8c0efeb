"""What the tests of beliefs, search and reviews share."""
