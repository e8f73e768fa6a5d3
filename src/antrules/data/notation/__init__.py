"""Values as people write them: numbers, dates and the words for a blank."""
