// Geometry. A box is [minX, minY, minZ, maxX, maxY, maxZ], and a point or a direction is [x, y, z].
const AXES = [0, 1, 2]
/** Boxes that overlap by less than this only touch. */
const TOUCH = 1e-7
const STEP_HEIGHT = 0.6

const bodyBox = ([x, y, z], height) => [x - 0.3, y, z - 0.3, x + 0.3, y + height, z + 0.3]
const blockBox = ({ x, y, z }) => [x, y, z, x + 1, y + 1, z + 1]
const grow = (box, by) => box.map((edge, index) => index < 3 ? edge - by : edge + by)
const hull = (one, other) => one.map((edge, index) => index < 3 ? Math.min(edge, other[index]) : Math.max(edge, other[index]))
const shift = (box, by) => box.map((edge, index) => edge + by[index % 3])
const overlapsOn = (axis, one, other) => one[axis] < other[axis + 3] - TOUCH && other[axis] < one[axis + 3] - TOUCH
const overlaps = (one, other) => AXES.every(axis => overlapsOn(axis, one, other))
const difference = (to, from) => AXES.map(axis => to[axis] - from[axis])
const distanceTo = (box, point) => Math.hypot(...AXES.map(axis => Math.max(box[axis] - point[axis], 0, point[axis] - box[axis + 3])))

/** How much of a move along one axis a box can make. A shape that it is already inside does not stop it. */
function clip (box, shapes, axis, wanted) {
  let allowed = wanted
  for (const shape of shapes) {
    if (!overlapsOn((axis + 1) % 3, box, shape) || !overlapsOn((axis + 2) % 3, box, shape)) continue
    const ahead = shape[axis] - box[axis + 3]
    const behind = shape[axis + 3] - box[axis]
    if (wanted > 0 && ahead > -TOUCH) allowed = Math.min(allowed, ahead)
    if (wanted < 0 && behind < TOUCH) allowed = Math.max(allowed, behind)
  }
  return allowed
}

function slide (box, shapes, wanted, order) {
  const made = [0, 0, 0]
  for (const axis of order) made[axis] = clip(shift(box, made), shapes, axis, wanted[axis])
  return made
}

/** How much of a move the server's own copy of a player makes, taking the axes in `order` and stepping up if it helps. */
function replay (box, shapes, wanted, { order, onGround }) {
  const plain = slide(box, shapes, wanted, order)
  const isStopped = plain[0] !== wanted[0] || plain[2] !== wanted[2]
  const hasFooting = onGround || (wanted[1] < 0 && plain[1] !== wanted[1])
  if (!isStopped || !hasFooting) return plain
  const stepped = slide(box, shapes, wanted.with(1, STEP_HEIGHT), order)
  return Math.hypot(stepped[0], stepped[2]) > Math.hypot(plain[0], plain[2]) ? stepped : plain
}

/** How far along a ray a box begins, or Infinity if the ray misses it. */
function rayTo (box, from, direction) {
  let enters = 0
  let leaves = Infinity
  for (const axis of AXES) {
    const crossings = [box[axis], box[axis + 3]].map(edge => (edge - from[axis]) / (direction[axis] || Number.EPSILON))
    enters = Math.max(enters, Math.min(...crossings))
    leaves = Math.min(leaves, Math.max(...crossings))
  }
  return enters <= leaves ? enters : Infinity
}

module.exports = { STEP_HEIGHT, bodyBox, blockBox, grow, hull, overlaps, difference, distanceTo, replay, rayTo }
