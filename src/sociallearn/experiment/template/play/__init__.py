"""The lobby, the game and the pay, in plain Python. The app `farming` serves and stores them."""
