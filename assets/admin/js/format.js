// Number formatting.

const COUNT_FORMAT = new Intl.NumberFormat("en");
const THREE_DIGIT_FORMAT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const UNKNOWN = "–";

/** @param {number} number */
export function formatCount(number) {
  return COUNT_FORMAT.format(number);
}

/**
 * @param {number} number
 * @param {string} noun In the singular.
 */
export function formatQuantity(number, noun) {
  return `${formatCount(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function formatMilliseconds(ms) {
  return Number.isNaN(ms) ? UNKNOWN : `${THREE_DIGIT_FORMAT.format(ms)} ms`;
}

/** @param {number} bytesPerSecond */
export function formatByteRate(bytesPerSecond) {
  if (Number.isNaN(bytesPerSecond)) return UNKNOWN;
  const power = [1e3, 1e6, 1e9].filter((unit) => bytesPerSecond >= 0.9995 * unit).length;
  return `${THREE_DIGIT_FORMAT.format(bytesPerSecond / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}/s`;
}

/** @param {number} seconds */
export function formatDuration(seconds) {
  const [minutes, hours, days] = [60, 3600, 86_400].map((unit) => Math.floor(seconds / unit));
  if (days > 0) return `${days} d ${hours % 24} h`;
  if (hours > 0) return `${hours} h ${minutes % 60} min`;
  return `${minutes > 0 ? `${minutes} min ` : ""}${Math.floor(seconds % 60)} s`;
}

/**
 * Rounds up to 1, 2, 4, 6 or 8 times a power of ten, so that both an axis's maximum and its midpoint are round.
 * @param {number} number Above zero.
 */
export function getAxisMaximum(number) {
  const decade = 10 ** Math.floor(Math.log10(number));
  return decade * ([1, 2, 4, 6, 8].find((digit) => digit * decade >= number) ?? 10);
}
