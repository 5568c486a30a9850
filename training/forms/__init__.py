"""Forms whose controls are known, in many looks. They train and measure the finder of controls."""
