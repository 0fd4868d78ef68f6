"""One run of the suite: requests, replies, the implementations under test, and baselines."""
