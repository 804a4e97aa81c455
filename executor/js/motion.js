// The animations that run on the page's elements.

/** Lists each running animation, with its element, when it ends and the properties that it changes. */
export function motions() {
  return document.getAnimations().flatMap((animation) => {
    const { effect, playState } = animation;
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target) return [];
    /** @param {RegExp} properties */
    const changes = (properties) => effect.getKeyframes().some((frame) => properties.test(`${Object.keys(frame)}`));
    return [{ animation, target: effect.target, end: Number(effect.getComputedTiming().endTime), changes }];
  });
}
