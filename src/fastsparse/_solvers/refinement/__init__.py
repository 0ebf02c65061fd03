"""The rows have the last word: solutions that rounding casts doubt on are finished on X itself."""
