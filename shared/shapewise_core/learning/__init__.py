"""Learners that more than one service uses, and the file that holds a trained model."""
