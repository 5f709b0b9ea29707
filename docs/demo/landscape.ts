"use calotype";
// Draws the sample picture: mountains over a lake at sunset.
import { clamp, func, mix, pipeline, toImage, u8 } from "calotype";

type Colour = number[];

const [WIDTH, HEIGHT] = [640, 400];
const SHORE = 270;
const SUN = { x: 410, y: 118, radius: 38 };

/** From far to near. */
const RIDGES = [
  { level: 168, height: 46, colour: [206, 108, 128] },
  { level: 200, height: 40, colour: [140, 72, 124] },
  { level: 232, height: 30, colour: [78, 48, 106] },
  { level: 258, height: 14, colour: [30, 26, 66] },
];

function blend(under: Colour, over: Colour, share: number): Colour {
  return under.map((channel, index) => mix(channel, over[index], clamp(share, 0, 1)));
}

/** A rugged line between about -1 and 1. */
function crags(x: number, seed: number): number {
  let height = 0;
  for (let octave = 0; octave < 5; octave++) {
    const wave = Math.sin((x * 2.13 ** octave) / 110 + seed * (2.4 + 1.7 * octave));
    height += (0.6 - Math.abs(wave)) * 1.3 * 0.48 ** octave;
  }
  return height;
}

function sky(x: number, y: number): Colour {
  const dusk = blend(blend([36, 52, 122], [226, 112, 128], y / 120), [255, 196, 120], (y - 90) / 100);
  const distance = Math.hypot(x - SUN.x, y - SUN.y);
  const glow = blend(dusk, [255, 206, 140], 0.8 * Math.exp(-distance / 80));
  return blend(glow, [255, 248, 214], SUN.radius - distance);
}

export default pipeline({}, () => {
  const land = func((x, y) =>
    RIDGES.reduce(
      (behind, { level, height, colour }, index) => {
        const depth = y - level + height * crags(x, index + 1);
        return blend(behind, blend(colour, [250, 170, 150], depth / 190), depth);
      },
      sky(x, y),
    ),
  );
  return toImage(u8, [WIDTH, HEIGHT, 3], (x, y) => {
    if (y < SHORE) return land(x, y);
    const below = y - SHORE;
    const ripple = Math.sin(14 * Math.sqrt(below) + 2 * Math.sin(x / 47)) * (1 + below / 12);
    const mirrored = land(x + Math.round(ripple), SHORE - Math.round(1.6 * below + ripple / 2));
    return blend(mirrored, [24, 44, 96], 0.2 + below / 420);
  });
});
