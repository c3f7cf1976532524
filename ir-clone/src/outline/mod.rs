//! Making a function of a region of blocks.
