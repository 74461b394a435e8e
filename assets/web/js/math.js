/** @type {(value: number, min: number, max: number) => number} */
export const clamp = (value, min, max) => Math.min(Math.max(value, min), max);
