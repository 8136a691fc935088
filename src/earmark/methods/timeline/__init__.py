"""Where inside a recording the chain changes, on the features and priors of `channel`."""
