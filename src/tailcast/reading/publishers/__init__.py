"""Publishers' formats. Each file recognises one, and adds what it defines to a dialect."""
