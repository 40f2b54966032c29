"""Made-up series. Each simulator draws from a kind of behaviour, with its parameters at random.

``signals`` holds the ingredients, ``kinds`` the series made of them, ``sensors`` what measuring
does to a series, and ``incidents`` what can suddenly happen to it.
"""
