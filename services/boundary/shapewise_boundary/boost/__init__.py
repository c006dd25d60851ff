"""The boundary learner of Kokkinos (2013), section 2.1.

Ridges of the colour gradient are the seeds. Boosted trees shortlist them and choose each one's
direction; a random Fourier classifier scores the shortlist; and a second one, stacked on the
first's response around each point, has the last word.
"""
