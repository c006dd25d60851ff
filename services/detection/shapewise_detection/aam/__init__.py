"""Active appearance models on edge and ridge maps, learnt from boxes alone (thesis 4.1)."""
