"""Where a symbolic run stands: values, paths, frames and the heap."""
