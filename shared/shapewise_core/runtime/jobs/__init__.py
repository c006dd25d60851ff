"""Jobs: their records in Redis, their files in the store, and the broker that wakes workers."""
