//! The C ABI: dispatch table, handles, validation and queries. Raw pointers stop here.
