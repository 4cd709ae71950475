#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer Inputs { uint inputs[]; };
layout(binding = 1) buffer Outputs { uint outputs[]; };
struct Item { int k; uint r[3]; vec3 p; bool b; };
mat3 wrap(mat3 m) { return mat3(mod(m[0], 64.0), mod(m[1], 64.0), mod(m[2], 64.0)); }
uint helper0(uint hash, inout uvec4 a, inout int b) {
  uint v1 = uint(hash * 599333613u);
  uvec4 v2 = uvec4(uint(hash * 3041608917u), uint(hash * 2576777375u), uint(hash * 3382102229u), uint(hash * 3742302509u));
  mat3 v3 = mat3(vec3(float(hash * 2835410171u >> 26), float(hash * 4120527549u >> 26), float(hash * 3487692629u >> 26)), vec3(float(hash * 3387552993u >> 26), float(hash * 1783530691u >> 26), float(hash * 478998031u >> 26)), vec3(float(hash * 2740721607u >> 26), float(hash * 3814533889u >> 26), float(hash * 916475801u >> 26)));
  Item v4 = Item(int(hash * 4286759319u), uint[3](uint(hash * 443520625u), uint(hash * 2371541091u), uint(hash * 3679576935u)), vec3(float(hash * 3707218765u >> 26), float(hash * 1160153305u >> 26), float(hash * 2051191249u >> 26)), bool(hash * 2972003091u >> 31));
  a.zw = a.yxwz.xy;
  hash = hash * 31u + (any(lessThan(v2, v2)) ? v1 : (v1 * 2654435761u + v4.r[v1 % 3u]));
  v4.k = max((-b), max(b, v4.k));
  if (((v4.b ? v4.b : v4.b) ? v4.b : (v4.b || v4.b))) {
    return hash;
  }
  bool v5 = v4.b;
  v4.b = v4.b;
  v4.b = v5;
  return hash + min((v1 - v1), v4.r[v1 % 3u]);
}
uint helper1(uint hash, inout int a, inout vec3 b) {
  uint v6 = uint(hash * 3537604803u);
  uvec4 v7 = uvec4(uint(hash * 987899879u), uint(hash * 1054528019u), uint(hash * 1674504005u), uint(hash * 4084212101u));
  mat3 v8 = mat3(vec3(float(hash * 1026876749u >> 26), float(hash * 1348526381u >> 26), float(hash * 2354267465u >> 26)), vec3(float(hash * 2246512645u >> 26), float(hash * 2831824989u >> 26), float(hash * 240497243u >> 26)), vec3(float(hash * 3931458257u >> 26), float(hash * 1017301703u >> 26), float(hash * 1008556415u >> 26)));
  Item v9 = Item(int(hash * 1627005347u), uint[3](uint(hash * 325922357u), uint(hash * 490685603u), uint(hash * 1226570619u)), vec3(float(hash * 1593982837u >> 26), float(hash * 3897626793u >> 26), float(hash * 2564239173u >> 26)), bool(hash * 2068093059u >> 31));
  if ((((v9.k >= v9.k) ? v9.b : v9.b) ? ((v9.b || v9.b) ? v9.b : v9.b) : (v6 % 5u < 2u))) {
    return hash;
  }
  v9.r = v9.r;
  hash = hash * 31u + (uint(17) + uint(46));
  hash = hash * 31u + (any(lessThan(v7, v7)) ? (v7[v6 % 4u] / (v9.r[v6 % 3u] % 9u + 1u)) : uint(52));
  v7.wx = uvec4(v7.zw, v7.xy).xy;
  return hash + ((v6 / (v9.r[v6 % 3u] % 9u + 1u)) ^ v9.r[v6 % 3u] >> 7);
}
void main() {
  uint hash = inputs[gl_GlobalInvocationID.x], at = gl_GlobalInvocationID.x * 64u;
  uint v10 = uint(hash * 4264791057u);
  uint v11 = uint(hash * 3756332121u);
  uint v12 = uint(hash * 1660654205u);
  int v13 = int(hash * 1963715391u);
  bool v14 = bool(hash * 1618852355u >> 31);
  uvec4 v15 = uvec4(uint(hash * 531515619u), uint(hash * 2191497547u), uint(hash * 723218939u), uint(hash * 730922295u));
  uvec4 v16 = uvec4(uint(hash * 3680087921u), uint(hash * 3103326221u), uint(hash * 4116144239u), uint(hash * 1626613483u));
  vec3 v17 = vec3(float(hash * 2953049477u >> 26), float(hash * 3887943777u >> 26), float(hash * 3446244489u >> 26));
  mat3 v18 = mat3(vec3(float(hash * 1993693679u >> 26), float(hash * 3847192771u >> 26), float(hash * 3947104795u >> 26)), vec3(float(hash * 754897907u >> 26), float(hash * 2827496405u >> 26), float(hash * 2140763015u >> 26)), vec3(float(hash * 2666798991u >> 26), float(hash * 3688573551u >> 26), float(hash * 4166687219u >> 26)));
  uint[2][3] v19 = uint[2][3](uint[3](uint(hash * 476389015u), uint(hash * 2854861123u), uint(hash * 2211010245u)), uint[3](uint(hash * 1014600433u), uint(hash * 3989563575u), uint(hash * 1803749269u)));
  uint[7] v20 = uint[7](uint(hash * 2567390091u), uint(hash * 39902607u), uint(hash * 3396194451u), uint(hash * 3463055711u), uint(hash * 2600860957u), uint(hash * 3195013429u), uint(hash * 3711135021u));
  uint[7] v21 = uint[7](uint(hash * 3567668633u), uint(hash * 1953703309u), uint(hash * 3330799387u), uint(hash * 550299077u), uint(hash * 3772350505u), uint(hash * 3683266519u), uint(hash * 4191788599u));
  Item[2] v22 = Item[2](Item(int(hash * 696960607u), uint[3](uint(hash * 2599509325u), uint(hash * 2867429929u), uint(hash * 114328755u)), vec3(float(hash * 657277539u >> 26), float(hash * 2706589221u >> 26), float(hash * 317494193u >> 26)), bool(hash * 1219086339u >> 31)), Item(int(hash * 1361284453u), uint[3](uint(hash * 2922823555u), uint(hash * 2104287121u), uint(hash * 2120633479u)), vec3(float(hash * 228606027u >> 26), float(hash * 2477196245u >> 26), float(hash * 1896706267u >> 26)), bool(hash * 1169614393u >> 31)));
  hash = hash * 31u + uint((v10 < v15[v10 % 4u]));
  for (uint i23 = 0u; i23 <= v10 % 4u; i23++, v22[v10 % 2u].r[1] += i23) {
    uint i24 = 0u;
    do {
      v16 = uvec4(v15.zw, v15.yxwz.xy);
    } while (i24++ < i23 % 4u);
  }
  if (((v22[0].r[v11 % 3u] % 3u == 0u) || v14)) {
    hash ^= helper0(uint(bitCount(v20[1])), v16, v22[v12 % 2u].k);
    bool v25 = v14;
    v14 = v22[0].b;
    v22[0].b = v25;
    hash = hash * 31u + min(uint(20), v20[v12 % 7u]);
    v16[v11 % 4u] = ((v20[1] + v15[1]) / ((v19[v12 % 2u][v10 % 3u] - v20[0]) % 9u + 1u));
    v22[1] = (((v12 < v16[v12 % 4u]) ? v14 : v22[v12 % 2u].b) ? v22[0] : v22[v11 % 2u]);
    uvec4 v26 = uvec4(v16.zw, v16.xy);
    v18[1][2] = mod(float(6) * mod(dot(v22[0].p, v17), 64.0) + float(v26[2] & 63u), 64.0);
  }
  v20[3] = uint(15);
  hash = hash * 31u + uint((v22[0].b ? v22[v10 % 2u].p[v12 % 3u] : v18[v12 % 3u][v10 % 3u]));
  hash = hash * 31u + uint(bitCount((v22[1].r[1] / (v16[0] % 9u + 1u))));
  uint v27 = v22[0].r[2];
  v22[0].r[2] = v12;
  v12 = v20[v10 % 7u];
  v20[v10 % 7u] = v27;
  hash = hash * 31u + uint(v22[1].b);
  v22 = v22;
  uint v28 = v11;
  v11 = v11;
  v11 = v20[v10 % 7u];
  v20[v10 % 7u] = v28;
  v15.zw = (v15 + v15).xy;
  uint i29 = 0u;
  while (i29++ <= v12 % 4u) {
    v15.wx = v16.xy;
    if (((v22[i29 % 2u].p[0] > v18[0][i29 % 3u]) || (v11 % 3u == 0u))) {
      if ((((v22[i29 % 2u].b != v22[v11 % 2u].b) ? v22[0].b : v14) || v14)) {
        int v30 = v13;
        v13 = v22[i29 % 2u].k;
        v22[i29 % 2u].k = v13;
        v13 = v30;
      }
    }
    else {
      if (v14) {
        v16 = ((v16 + v15) * (v15[i29 % 4u] - v20[1]));
        continue;
      }
      if ((min(v20[i29 % 7u], v12) % 3u == 0u)) {
        v19 = ((v21[i29 % 7u] < v16[1]) ? ((v22[1].p[0] > v18[i29 % 3u][v11 % 3u]) ? v19 : v19) : v19);
        if (((v22[1].r[i29 % 3u] % 3u == 0u) || (v14 != v22[v10 % 2u].b))) {
          Item v31 = v22[0];
          v22[0] = v22[i29 % 2u];
          v22[i29 % 2u] = v31;
        }
        else {
          Item v32 = v22[1];
          v22[1] = v32;
          v32 = v32;
        }
      }
      else {
        if (((v16[v11 % 4u] / (v12 % 9u + 1u)) < (v21[2] << (v15[0] & 31u)))) {
          if (((v12 / (v19[i29 % 2u][i29 % 3u] % 9u + 1u)) % 5u < 2u)) {
            hash = hash * 31u + uint((v19[v12 % 2u][v11 % 3u] % 3u == 0u));
            continue;
          }
        }
        else {
          v18 = wrap(outerProduct(mod(v17 * v17[v12 % 3u] + v18[v12 % 3u], 64.0), max(v17, v18[i29 % 3u])));
        }
      }
    }
  }
  v13 = ((v22[1].k >> 3) - (-v22[v10 % 2u].k));
  uint i33 = 0u;
  while (i33++ <= v12 % 4u) {
    if ((float(59) > abs(v22[i33 % 2u].p[v12 % 3u] - v22[0].p[v10 % 3u]))) {
      v15.wx = (v15 + v16).xy;
      continue;
    }
    if (any(lessThan((v16 * v10), (v15 ^ v15.wxyz)))) {
      hash ^= helper1((v11 ^ v10), v13, v18[1]);
    }
    else {
      uint v34 = v12;
      v12 = v16[0];
      v16[0] = v19[1][v11 % 3u];
      v19[1][v11 % 3u] = v34;
    }
  }
  outputs[at + 0u] = uint(v10);
  outputs[at + 1u] = uint(v11);
  outputs[at + 2u] = uint(v12);
  outputs[at + 3u] = uint(v13);
  outputs[at + 4u] = uint(v14);
  outputs[at + 5u] = uint(v15[0]);
  outputs[at + 6u] = uint(v15[1]);
  outputs[at + 7u] = uint(v15[2]);
  outputs[at + 8u] = uint(v15[3]);
  outputs[at + 9u] = uint(v16[0]);
  outputs[at + 10u] = uint(v16[1]);
  outputs[at + 11u] = uint(v16[2]);
  outputs[at + 12u] = uint(v16[3]);
  outputs[at + 13u] = uint(v17[0]);
  outputs[at + 14u] = uint(v17[1]);
  outputs[at + 15u] = uint(v17[2]);
  outputs[at + 16u] = uint(v18[0][0]);
  outputs[at + 17u] = uint(v18[0][1]);
  outputs[at + 18u] = uint(v18[0][2]);
  outputs[at + 19u] = uint(v18[1][0]);
  outputs[at + 20u] = uint(v18[1][1]);
  outputs[at + 21u] = uint(v18[1][2]);
  outputs[at + 22u] = uint(v18[2][0]);
  outputs[at + 23u] = uint(v18[2][1]);
  outputs[at + 24u] = uint(v18[2][2]);
  outputs[at + 25u] = uint(v19[0][0]);
  outputs[at + 26u] = uint(v19[0][1]);
  outputs[at + 27u] = uint(v19[0][2]);
  outputs[at + 28u] = uint(v19[1][0]);
  outputs[at + 29u] = uint(v19[1][1]);
  outputs[at + 30u] = uint(v19[1][2]);
  outputs[at + 31u] = uint(v20[0]);
  outputs[at + 32u] = uint(v20[1]);
  outputs[at + 33u] = uint(v20[2]);
  outputs[at + 34u] = uint(v20[3]);
  outputs[at + 35u] = uint(v20[4]);
  outputs[at + 36u] = uint(v20[5]);
  outputs[at + 37u] = uint(v20[6]);
  outputs[at + 38u] = uint(v21[0]);
  outputs[at + 39u] = uint(v21[1]);
  outputs[at + 40u] = uint(v21[2]);
  outputs[at + 41u] = uint(v21[3]);
  outputs[at + 42u] = uint(v21[4]);
  outputs[at + 43u] = uint(v21[5]);
  outputs[at + 44u] = uint(v21[6]);
  outputs[at + 45u] = uint(v22[0].k);
  outputs[at + 46u] = uint(v22[0].r[0]);
  outputs[at + 47u] = uint(v22[0].r[1]);
  outputs[at + 48u] = uint(v22[0].r[2]);
  outputs[at + 49u] = uint(v22[0].p[0]);
  outputs[at + 50u] = uint(v22[0].p[1]);
  outputs[at + 51u] = uint(v22[0].p[2]);
  outputs[at + 52u] = uint(v22[0].b);
  outputs[at + 53u] = uint(v22[1].k);
  outputs[at + 54u] = uint(v22[1].r[0]);
  outputs[at + 55u] = uint(v22[1].r[1]);
  outputs[at + 56u] = uint(v22[1].r[2]);
  outputs[at + 57u] = uint(v22[1].p[0]);
  outputs[at + 58u] = uint(v22[1].p[1]);
  outputs[at + 59u] = uint(v22[1].p[2]);
  outputs[at + 60u] = uint(v22[1].b);
  outputs[at + 61u] = uint(hash);
}
