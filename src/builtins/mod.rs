//! The built-in functions: one table, and bodies in OpenCL C.
