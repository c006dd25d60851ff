"""What tests of the running platform share."""
