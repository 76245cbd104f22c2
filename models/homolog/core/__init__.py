"""Plain data that cannot read or write itself: inputs, results, options, errors and limits."""
