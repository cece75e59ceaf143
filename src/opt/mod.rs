//! The optimiser. Its passes serve scalar IR and lane IR, and so every back end.
