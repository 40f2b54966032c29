"""What a ``Forecast`` tells beyond a chance: when, why, and what it rests on."""
