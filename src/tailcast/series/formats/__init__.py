"""Publishers' formats. Each file recognises one, and adds what its description says to a dialect."""
