mod generate;
mod random;
