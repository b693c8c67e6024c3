"""Results as rows, words and markup. Every figure is the library's: nothing here computes one."""
