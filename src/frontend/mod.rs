//! OpenCL C to IR: preprocess, parse, check, lower.
