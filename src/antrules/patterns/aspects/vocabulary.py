"""Word lists for reviews of any product or service. A language model wrote and labelled them."""

_PRAISE = """accurate adequate affordable attentive bright clean clear comfortable compact convenient courteous crisp
decent delicious dependable durable easily elegant fast flawless fresh handy inexpensive intuitive lightweight
powerful quick quiet reasonable reliable responsive roomy sharp simple sleek smooth solid spacious speedy stable
straightforward sturdy stylish tasty unbeatable user-friendly versatile vivid well-designed well-made phenomenal
incredible exceptional superior flexible"""
_BLAME = """awkward bland blocked blocks blurry breaks buggy bulky cheaply clumsy clunky complicated confusing cramped
crashed crashes cumbersome defective drawback expensive faulty flimsy fragile freezes froze glitchy hazy heavy
inaccurate inconvenient laggy lacking lacks leaks loose mediocre noisy obstruct obstructed obstructs overpriced
poorly scratched slow sluggish soggy stale stuck tedious tricky unreliable unresponsive unstable unusable
uncomfortable pitiful"""

# Verdicts that a lexicon of emotions lacks.
REVIEW_VALENCES = dict.fromkeys(_PRAISE.split(), 1.5) | dict.fromkeys(_BLAME.split(), -1.8)
# Words that such a lexicon scores, but that reviews use as plain grammar or description.
PLAIN_WORDS = frozenset(
    """like pretty play plays playing played support supports supported want wanted wish please yes sure certain
    number kind share sharing ability allow allows help helps create creating created creative original energy value
    charge charged charges charging drop cut hard low lower matter alarm block pay leave stop""".split()  # noqa: SIM905
)
# Nouns that name nothing in particular.
VAGUE_NOUNS = frozenset(
    """thing something anything nothing everything one lot bit way kind sort type time day week month year hour
    minute people person anyone everyone someone reason fact review point part end couple plenty stuff etc today
    job choice result money deal idea ve ll re""".split()  # noqa: SIM905
)
# Nouns that the usual endings would get wrong.
NOT_PLURALS = frozenset(
    """lens series species news means canvas atlas alias bias chaos thermos asbestos christmas tapas pancreas diabetes
    bios macos windows itunes graphics electronics optics physics acoustics ergonomics logistics economics analytics
    aesthetics mechanics earnings premises jeans pants trousers scissors glasses clothes""".split()  # noqa: SIM905
)
PLURALS_BY_S = frozenset(
    """menus emus gurus tofus cpus gpus skus taxis skis bikinis martinis paninis apis emojis movies cookies brownies
    smoothies veggies calories selfies hoodies freebies goodies newbies zombies rookies aches headaches caches niches
    quiches brioches mousses""".split()  # noqa: SIM905
)
PLURALS_BY_ES = frozenset(
    """lenses buses gases viruses bonuses statuses campuses canvases potatoes tomatoes mangoes heroes
    echoes""".split()  # noqa: SIM905
)
# Nouns that say which side of a thing is meant, as in "battery life". The thing decides the category.
ATTRIBUTES = frozenset(
    """quality life speed level range capacity performance selection option feature system unit area experience
    portion""".split()  # noqa: SIM905
)
# Each line names one subject. A few hundred posts are too few to learn that "pic" and "photo" are alike.
_SUBJECTS = """product item device unit machine gadget
    price cost pricing fee bill purchase investment expense fare
    picture photo pic image photograph photography shot snapshot resolution megapixel
    screen display lcd monitor touchscreen viewfinder
    sound audio volume bass treble speaker headphone earphone earbud headset microphone
    battery charger adapter
    control button knob dial switch lever wheel keyboard keypad touchpad trackpad joystick
    software app application program firmware interface
    storage memory disk ram
    size weight dimension thickness
    design style appearance styling
    feature function functionality option setting mode
    lens lense zoom optics focus autofocus
    music song playlist album
    signal reception wifi wi-fi bluetooth network internet connection
    manual instruction documentation
    delivery shipping shipment packaging courier
    service staff waiter waitress employee manager receptionist crew
    food meal dish cuisine breakfast lunch dinner dessert appetizer starter
    drink wine beer cocktail coffee tea
    atmosphere ambience ambiance decor vibe
    room bedroom bed mattress pillow suite
    bathroom shower toilet towel
    location neighborhood neighbourhood
    plot story storyline script ending
    acting actor actress cast"""
SUBJECT_OF = {word: words[0] for words in map(str.split, _SUBJECTS.splitlines()) for word in words}
