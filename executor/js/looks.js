// What only a page's styles say: kept white space, generated words, ticks and greyed items.
import { BARRED, DIMMED, PREFORMATTED, SIZELESS, SPACED } from "./bits.js";
import { plain } from "./state.js";

/**
 * Elements with the same tag and styling attributes, below ancestors that are alike in the same way,
 * have one look. Its styles are read once, so a long table costs no more than its first row.
 * @typedef {object} Look
 * @property {Map<string, Look>} [below]
 * @property {number} [text] the flags for its own text
 * @property {boolean} [clips]
 * @property {boolean} [transparent]
 * @property {string} [marker] the style of a list item's number, or ""
 * @property {boolean} [struck]
 * @property {number} [spaced]
 * @property {boolean} [generates]
 * @property {boolean} [tick]
 * @property {number} [greyed]
 * @property {number} [listens] what the first of them with a listener listens for
 */

/** Returns what an attribute adds to the key of a look. Ids and counters add nothing. @param {string} name @param {string} value */
export function lookKey(name, value) {
  if (name === "class" || name === "style") return ` ${value}`;
  return value.length < 24 && !/\d/.test(value) && name !== "href" ? ` ${name}=${value}` : ` ${name}`;
}

/** @param {Look} parent @param {string} key */
export function lookBelow(parent, key) {
  parent.below ??= new Map();
  let look = parent.below.get(key);
  if (!look) {
    look = {};
    parent.below.set(key, look);
  }
  return look;
}

/** @param {CSSStyleDeclaration} style */
export function textLook(style) {
  if (style.fontSize === "0px") return SIZELESS;
  return /^(pre|pre-wrap|break-spaces)$/.test(style.whiteSpace) ? PREFORMATTED : 0;
}

/** Returns the flag of a part of a line that room or height sets apart. @param {CSSStyleDeclaration} style */
export function spacedLook({ marginLeft, marginRight, paddingLeft, paddingRight, verticalAlign }) {
  const roomy = [marginLeft, marginRight, paddingLeft, paddingRight].some((room) => Number.parseFloat(room) >= 3);
  return roomy || /super|sub|top/.test(verticalAlign) ? SPACED : 0;
}

/** Reports whether text is code that no-break spaces indent. @param {string} text @param {CSSStyleDeclaration} style */
export function indentedByHand(text, style) {
  return text.charCodeAt(0) === 0xa0 && /mono|courier|consolas/i.test(style.fontFamily);
}

/** Reports whether a box clips its content to nothing. @param {Element} element @param {CSSStyleDeclaration} style @param {Look} look */
export function squashes(element, style, look) {
  look.clips ??= /hidden|clip/.test(style.overflow) && !/^(html|body)$/.test(element.localName);
  return look.clips && (element.clientHeight === 0 || element.clientWidth === 0);
}

/**
 * Reports whether a box is transparent and stays so. One that is out of sight may only wait to be scrolled to.
 * @param {Element} element @param {CSSStyleDeclaration} style @param {Look} look
 */
export function hasFaded(element, style, look) {
  look.transparent ??= style.opacity === "0" && !/^(html|body)$/.test(element.localName);
  if (!look.transparent || style.opacity !== "0") return false;
  const { top, bottom } = element.getBoundingClientRect();
  const inSight = style.position === "fixed" || (bottom >= 0 && top < innerHeight);
  return inSight && !element.getAnimations().some(({ playState }) => playState === "running");
}

/** @param {CSSStyleDeclaration} style */
export function isIconFont(style) {
  return /^[^,]*(icon|symbol|awesome)/i.test(style.fontFamily);
}

/** Returns the text of a computed `content`, without its alternative. @param {string} content */
export function contentText(content) {
  if (!content.includes('"') || /^(url|image-set|counter)|\scounters?\(/.test(content)) return "";
  let text = "";
  for (const [token, quoted = ""] of content.matchAll(/"((?:[^"\\]|\\.)*)"|\//gs)) {
    if (token === "/") break;
    text += quoted.replace(/\\(?:([\da-f]{1,6}) ?|(.))/gis, (_, code, sign) =>
      code ? String.fromCodePoint(Number.parseInt(code, 16)) : sign,
    );
  }
  return text;
}

/**
 * Returns the words that a style puts before or after an element. Icons and separators are none.
 * @param {Element} node
 * @param {"::before" | "::after"} side
 */
export function generatedWords(node, side) {
  const style = getComputedStyle(node, side);
  const text = contentText(style.content).replace(/\p{Co}/gu, "");
  if (!/[\p{L}\p{N}\p{So}\p{Sc}%×+]/u.test(text)) return "";
  if (style.display === "none" || style.visibility !== "visible" || style.opacity === "0") return "";
  if (style.fontSize === "0px" || (text.length === 1 && isIconFont(style))) return "";
  // Words must not run into the element's own, or a token beside them would lose its shape.
  if (side === "::before") return /[\p{L}\p{N}\p{So}]$/u.test(text) ? `${text} ` : text;
  return /^[\p{L}\p{N}\p{So}]/u.test(text) ? ` ${text}` : text;
}

const tickNames = /(^|[\s_#-])(check|checkmark|tick|done)(-?(mark|icon|lg|2))?(\s|$)|CheckIcon/;
const tickSigns = /^\s*([✓✔]\ufe0f?|check|done)\s*$/;
/** @type {WeakSet<Element>} */
const ticksSeenHidden = new WeakSet();

/** Reports whether an element is an icon of a tick. @param {Element} element */
export function isTick(element) {
  if (element.childElementCount > 3) return false;
  const text = element.textContent?.trim() ?? "";
  if (text) return tickSigns.test(text) && (text.length < 3 || /icon|symbol/.test(element.getAttribute("class") ?? ""));
  const symbol = element.querySelector("use")?.href?.baseVal;
  const names = ["class", "data-icon", "data-testid"].map((name) => element.getAttribute(name));
  return tickNames.test(`${names.join(" ")} ${symbol}`);
}

/** @param {Element} element */
function tickIsDrawn(element) {
  const drawn = element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return drawn && getComputedStyle(element).color !== "rgba(0, 0, 0, 0)";
}

/**
 * Says whether a tick is hidden, marks its item as chosen, or is only an ornament, as on a button
 * that approves. It marks a choice if it comes and goes, or if the items beside it lack it.
 * @param {Element} tick
 * @returns {"hidden" | "chosen" | "ornament"}
 */
export function tickState(tick) {
  if (!tickIsDrawn(tick)) {
    ticksSeenHidden.add(tick);
    return "hidden";
  }
  const item = plain(tick.closest("li, [role=option], [role^=menuitem], a, button") ?? tick.parentElement ?? tick);
  if (ticksSeenHidden.has(tick) || item.matches("[role=option], [role^=menuitem]")) return "chosen";
  const lacksIt = (/** @type {Element | null} */ other) => {
    if (other?.localName !== item.localName) return false;
    const icons = [...plain(other).querySelectorAll(tick.localName)].slice(0, 6);
    if (icons.length === 0) return item.localName === "li";
    return icons.some((icon) => isTick(icon) && !tickIsDrawn(icon));
  };
  return lacksIt(item.previousElementSibling) || lacksIt(item.nextElementSibling) ? "chosen" : "ornament";
}

/** @param {CSSStyleDeclaration} style */
function isFaint({ opacity, color, cursor }) {
  const [red = 0, green = 0, blue = 0, alpha = 1] = color.match(/[\d.]+/g)?.map(Number) ?? [];
  const [least, most] = [Math.min(red, green, blue), Math.max(red, green, blue)];
  const strength = Number(opacity) * alpha;
  // Links that can be used are often a middle grey.
  const palest = cursor === "pointer" ? 170 : 128;
  return (strength > 0.1 && strength <= 0.5) || (most - least < 24 && least >= palest && most <= 210);
}

/** Returns the flag of an item that takes no pointer, or is paler than its neighbour. @param {Element} element @param {CSSStyleDeclaration} style */
export function greyedLook(element, style) {
  const { parentElement, previousElementSibling, nextElementSibling } = element;
  if (style.cursor === "not-allowed") return BARRED;
  const alike = [previousElementSibling, nextElementSibling, parentElement?.lastElementChild].filter(
    (other) => other?.localName === element.localName,
  );
  const takesNoPointer = style.pointerEvents === "none" && !/^(input|textarea|select)$/.test(element.localName);
  if (takesNoPointer && parentElement && getComputedStyle(parentElement).pointerEvents !== "none") return BARRED;
  if (
    !alike.length ||
    !isFaint(style) ||
    element.childElementCount > 3 ||
    element.querySelector("ul, nav") ||
    !/\S/.test(element.textContent ?? "")
  )
    return 0;
  return alike.some((other) => other && !isFaint(getComputedStyle(other))) ? DIMMED : 0;
}

/** Reports whether a canvas, video or image is content, and no icon or ornament. @param {Element} element */
export function isPicture(element) {
  const { width, height } = element.getBoundingClientRect();
  const ornamental = element.getAttribute("alt") === "" || element.getAttribute("aria-hidden") === "true";
  return Math.min(width, height) >= (ornamental ? 100 : element.localName === "svg" ? 48 : 24);
}
