"use calotype";
import { array, f32, image, mix, pipeline, toImage, u8 } from "calotype";

const POINTS = 33;

/** Colour grading through a 3-D look-up table, laid out as in a .cube file, with trilinear interpolation. */
export default pipeline({ src: image(u8, 3), cube: array(f32, [POINTS, POINTS, POINTS, 3]) }, ({ src, cube }) =>
  toImage(u8, [src.width, src.height, 3], (x, y, c) => {
    const at = src(x, y).map((v) => (v / 255) * (POINTS - 1));
    const [r, g, b] = at.map((v) => Math.min(Math.floor(v), POINTS - 2));
    const line = (k: number, j: number): number => mix(cube(k, j, r, c), cube(k, j, r + 1, c), at[0] - r);
    const face = (k: number): number => mix(line(k, g), line(k, g + 1), at[1] - g);
    return 255 * mix(face(b), face(b + 1), at[2] - b);
  }),
);
