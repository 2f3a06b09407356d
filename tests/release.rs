//! What releases stored and promised. The two folders are one binary, since each binary is slow to link.

mod contract;
mod upgrade;
