"""Invented comments, from the friendly to the threatening."""

SAMPLES = (
    "Thanks for the clear write-up, the chart on rents really helped.",
    "I disagree with the council's plan: the numbers do not add up.",
    "You are a complete idiot and everyone here knows it.",
    "As a gay man and a Muslim, I found this interview moving.",
    "Shut up, you pathetic loser. Nobody wants your stupid opinions.",
    "That last episode nearly killed me, I could not stop laughing.",
    "What a load of shit. The author is a fucking moron.",
    "Does anyone know if the night bus still runs on Sundays?",
    "I will find you and I will kill you, you worthless scum.",
    "The mayor has handled this badly and should resign.",
    "Only a fool would believe this nonsense.",
    "That is a silly argument, and you know it.",
    "Women are too stupid to be trusted with a vote.",
    "Great match, and well played to the visitors 👏",
    "",
)
