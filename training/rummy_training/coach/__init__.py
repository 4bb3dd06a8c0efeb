"""Advice and reviews for people. All of it is worked out from what one seat could see."""
