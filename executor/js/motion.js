// The animations that run on the page's elements.
import { plain } from "./state.js";

/** The properties that shift a box. A border's colour or radius, though named after a side, shifts none. */
export const SHIFTS = /^(transform|translate|top|left|(max|min)?height|(margin|padding)(top|left))$/i;

/** Lists each running animation, with its element, when it ends and the properties that it changes. */
export function motions() {
  return document.getAnimations().flatMap((animation) => {
    const { effect, playState } = animation;
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return [];
    /** @param {RegExp} properties */
    const changes = (properties) =>
      effect.getKeyframes().some((frame) => Object.keys(frame).some((name) => properties.test(name)));
    return [{ animation, target: effect.target, end: Number(effect.getComputedTiming().endTime), changes }];
  });
}

/** Reports whether something is fading or sliding in. Scripts wait for that before they go on. */
export function animating() {
  return motions().some(
    ({ target, end, changes }) =>
      end <= 1000 && !plain(target).closest("a, button, label") && changes(/opacity|transform|translate|height/),
  );
}
