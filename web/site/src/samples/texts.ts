// Texts with few words and regular sentences, which a tiny model learns in a short run.
import { compose, type Grammar } from "./grammar.ts";

const fable: Grammar = {
  paragraph: "{opening} {event} {talk} {ending}|{opening} {event} {ending}",
  opening:
    "Once a {mood} {=hero} lived {place}.|There was a {mood} {=hero} who lived {place}.|" +
    "Long ago, {place}, there lived a {mood} {=hero}.",
  event:
    "{time} the {=hero} found a {=thing} and took it to the {=friend}.|" +
    "{time} the {=friend} came to the door with a {=thing}.|" +
    "{time} the {=hero} lost a {=thing}, and the {=friend} came to help.",
  talk:
    '"What is it for?" asked the {=friend}.|"We could share it," said the {=hero}.|' +
    '"I have never seen a finer one," said the {=friend}.|"Keep it safe," said the {=hero}.',
  ending:
    "So they sat {place} and {pastime} until {end}.|They {pastime} together until {end}.|" +
    "From that day on, the {=hero} and the {=friend} were friends.",
  hero: "fox|hare|crow|badger|mouse|heron|toad|goat",
  friend: "owl|bear|wren|otter|mole|miller|weaver|swan",
  mood: "clever|sleepy|proud|gentle|hungry|curious|quiet|young",
  thing: "red thread|silver key|blue kettle|golden pear|small drum|paper boat|warm coat",
  place: "by the river|under the old oak|near the mill|on a windy hill|behind the barn",
  time: "One morning|One night|In the spring|After the rain|One cold day",
  pastime: "sang|told stories|drank tea|counted the stars|danced",
  end: "the moon came up|the fire went out|the snow fell|the sun went down",
};

const sailor: Grammar = {
  paragraph: "{weather} {work} {sight}|{work} {weather} {sight}|{sight} {work}",
  weather:
    "The wind {turn} to the {bearing} and the sea grew {sea}.|" +
    "A {gale} blew from the {bearing} {watch}.|The tide ran hard against the {hull}.",
  work: "We {handle} the {sail} and steered {bearing}.|The crew {handle} the {sail} {watch}.",
  sight: "We sighted {mark} off the {side} bow.|The captain saw {mark} to {side}.",
  turn: "backed|veered|swung",
  bearing: "north|south|east|west",
  sea: "rough|heavy|calm|grey",
  gale: "gale|squall|fresh breeze",
  watch: "at dawn|all night|at eight bells|by noon",
  hull: "hull|keel|rudder",
  handle: "reefed|hoisted|trimmed|lowered",
  sail: "mainsail|jib|topsail",
  mark: "a whale|a lighthouse|the harbour|a reef|an island",
  side: "port|starboard",
};

const cook: Grammar = {
  paragraph: "{prepare} {heat} {finish}|{prepare} {prepare} {heat}|{heat} {finish}",
  prepare:
    "{cut} the {food} and add a pinch of {spice}.|Whisk the {dairy} with a spoon of {spice}.",
  heat: "{simmer} the {food} in {fat} until {done}.|The {food} should {simmer} for {few} minutes.",
  finish: "Stir in the {dairy} and serve with {side}.|Taste it, add more {spice}, and serve warm.",
  cut: "chop|peel|slice|grate",
  food: "onions|carrots|apples|leeks|mushrooms|potatoes",
  spice: "salt|pepper|nutmeg|sugar|thyme",
  dairy: "cream|eggs|milk",
  simmer: "simmer|roast|fry|bake",
  fat: "butter|olive oil",
  done: "golden|soft|tender|crisp",
  few: "five|ten|twenty",
  side: "bread|rice|dumplings",
};

const stargazer: Grammar = {
  paragraph: "{sky} {watch} {muse}|{watch} {sky}|{sky} {muse} {watch}",
  sky: "The {body} {moves} {where}.|Tonight the {look} {body} {moves} {where}.",
  watch: "I turn my telescope toward {planet}.|Through the lens I count the {many} of {planet}.",
  muse: "Its light is {age} years old.|How {look} the {body} looks from here.",
  body: "moon|comet|nebula|galaxy|pole star",
  moves: "rises|drifts|glimmers|fades",
  where: "above the horizon|among the stars|into the dark|beyond {planet}",
  look: "faint|distant|silent|pale",
  planet: "Saturn|Jupiter|Neptune|Uranus",
  many: "rings|moons|shadows",
  age: "a thousand|a million|a hundred",
};

export const fables = () => compose(fable, 40_000);

export const sampleVoices = () =>
  Object.entries({ Sailor: sailor, Cook: cook, Stargazer: stargazer }).map(([name, grammar]) => ({
    name,
    text: compose(grammar, 12_000),
  }));

/** The first words of a text, within `most` characters. */
export function opening(text: string, most: number): string {
  const start = Array.from(text.trimStart().slice(0, 2 * most))
    .slice(0, most)
    .join("");
  return /^[^]*\S(?=\s)/.exec(start)?.[0] ?? start;
}
