from .rule import AlarmRule as AlarmRule
