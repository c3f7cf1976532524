//! Changing a type in a whole module.
