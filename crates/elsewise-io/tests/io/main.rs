//! Tests of reading and writing, through the public interface.

mod atomic;
