"""The search for the derivation of greatest merit (section 5.3 of Kokkinos's thesis).

`lattice` chooses where cuts may lie, and `chart` lays a grammar over them. `q_learning` is the
thesis's parser, `dynamic_programming` polishes its result, and `refinement` moves each cut to its
best pixel. `parser` runs them in turn.
"""
