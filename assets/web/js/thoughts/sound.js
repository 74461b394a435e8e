// Synthesized audio: wind, and the local player's bounce and shape change.

import { BOUNCE_PERIOD } from "../generated.js";

/** @import { Solid } from "./grid.js" */

/** In hertz, by shape. */
const PITCHES = [330, 262, 392];

/** Seconds. Bounces are scheduled early, so that slow frames do not delay them. */
const LOOKAHEAD = 0.3;

export class Sound {
  /** Created lazily, since autoplay needs a user gesture. @type {AudioContext | null} */
  #audio = null;
  #isEnabled = false;
  #lastLanding = 0;

  /** @param {HTMLElement} button */
  constructor(button) {
    button.addEventListener("click", () => {
      this.#isEnabled = !this.#isEnabled;
      button.setAttribute("aria-pressed", String(this.#isEnabled));
      this.#updatePlayback();
    });
    document.addEventListener("visibilitychange", () => this.#updatePlayback());
  }

  /**
   * @param {number} seconds The render time.
   * @param {Solid} player
   */
  scheduleBounce(seconds, player) {
    const bounces = seconds / BOUNCE_PERIOD + player.phase;
    const landing = Math.ceil(bounces);
    const delay = (landing - bounces) * BOUNCE_PERIOD;
    if (delay > LOOKAHEAD || landing === this.#lastLanding) return;
    this.#lastLanding = landing;
    this.#playSweep(PITCHES[player.shape] / 2, PITCHES[player.shape] / 5, 0.25, delay);
  }

  /** @param {Solid} player With its new shape. */
  playShapeChange(player) {
    this.#playSweep(PITCHES[player.shape], PITCHES[player.shape] * 2, 0.15, 0);
  }

  #updatePlayback() {
    if (this.#isEnabled && !document.hidden) {
      this.#audio ??= startWind(new AudioContext());
      this.#audio.resume();
    } else {
      this.#audio?.suspend();
    }
  }

  /**
   * Plays a decaying frequency sweep.
   * @param {number} from In hertz.
   * @param {number} to
   * @param {number} volume
   * @param {number} delay Seconds until it starts.
   */
  #playSweep(from, to, volume, delay) {
    const audio = this.#audio;
    if (audio?.state !== "running") return;
    const start = audio.currentTime + delay;
    const oscillator = new OscillatorNode(audio);
    const envelope = new GainNode(audio, { gain: 0 });
    oscillator.frequency.setValueAtTime(from, start).exponentialRampToValueAtTime(to, start + 0.15);
    envelope.gain.setTargetAtTime(volume, start, 0.003).setTargetAtTime(0, start + 0.02, 0.06);
    oscillator.connect(envelope).connect(audio.destination);
    oscillator.start(start);
    oscillator.stop(start + 0.5);
  }
}

/**
 * White noise through a low-pass filter, whose cutoff two LFOs modulate.
 * @param {AudioContext} audio
 */
function startWind(audio) {
  const buffer = audio.createBuffer(1, 4 * audio.sampleRate, audio.sampleRate);
  buffer.copyToChannel(new Float32Array(buffer.length).map(() => 2 * Math.random() - 1), 0);
  const noise = new AudioBufferSourceNode(audio, { buffer, loop: true });
  const filter = new BiquadFilterNode(audio, { frequency: 380, Q: 5 });
  for (const frequency of [0.07, 0.19]) {
    const lfo = new OscillatorNode(audio, { frequency });
    lfo.connect(new GainNode(audio, { gain: 110 })).connect(filter.frequency);
    lfo.start();
  }
  noise.connect(filter).connect(new GainNode(audio, { gain: 0.14 })).connect(audio.destination);
  noise.start();
  return audio;
}
