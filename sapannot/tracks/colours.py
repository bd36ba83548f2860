"""The colours of scores, in pages and in genome browsers."""

# Blue and orange stay apart in the common kinds of colour blindness.
NEUTRAL, MIDDLE, DELETERIOUS, GREY = "#2166ac", "#ece7df", "#c8500a", "#7b8491"
