// The EnTT side of the benchmark. Each line "workload size" on standard input runs one
// round and is answered with "nanoseconds checksum". The random numbers, the checksums
// and the steps of each round mirror the Go files under ../internal.

#include <entt/entity/registry.hpp>

#include <bit>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

using entt::entity;
using Ids = std::span<const entity>;

constexpr entity none = entt::null;
constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
constexpr std::uint64_t seed_values = 1, seed_shuffle = 2, seed_reparent = 3;
constexpr int tree_size = 10, no_parent = -1;
constexpr int parent_in_tree[tree_size] = {no_parent, 0, 0, 0, 1, 1, 2, 2, 3, 3};

std::uint64_t scramble(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

struct Random {
    std::uint64_t state;

    std::uint64_t next() { return scramble(state += golden); }
    int below(int n) { return int(next() % n); }
    double signed_unit() { return double(next() >> 11) / 0x1p52 - 1; }
};

struct Checksum {
    std::uint64_t value = 0;

    void add(std::uint64_t word) { value = scramble(value + golden + word); }
    void add_float(double v) { add(std::bit_cast<std::uint64_t>(v)); }
};

struct Sample {
    std::chrono::nanoseconds cost{};
    Checksum sum;

    void time(auto work) {
        const auto start = std::chrono::steady_clock::now();
        work();
        cost += std::chrono::steady_clock::now() - start;
    }
};

struct Position { double x, y; };
struct Velocity { double x, y; };
struct Links { entity parent = none, first = none, previous = none, next = none; };

struct Population {
    std::vector<entity> ids;
    std::vector<Position> positions;
    std::vector<Velocity> velocities;

    explicit Population(int n) : ids(n), positions(n), velocities(n) {
        Random r{seed_values};
        for (int i = 0; i < n; i++) {
            positions[i] = {r.signed_unit(), r.signed_unit()};
            velocities[i] = {r.signed_unit(), r.signed_unit()};
        }
    }

    int size() const { return int(ids.size()); }

    std::vector<entity> roots() const {
        std::vector<entity> found;
        for (int i = 0; i < size(); i += tree_size) found.push_back(ids[i]);
        return found;
    }
};

template <class T> using Storage = entt::registry::storage_for_type<T>;

// World has no pool of links, since a destroy visits every pool.
struct World {
    entt::registry registry;
    Storage<Position> &positions = registry.storage<Position>();
    Storage<Velocity> &velocities = registry.storage<Velocity>();

    entity spawn(Position p, Velocity v) {
        const entity e = registry.create();
        positions.emplace(e, p);
        velocities.emplace(e, v);
        return e;
    }

    std::size_t size() { return registry.storage<entity>().free_list(); }

    void sum_entity(Checksum &sum, entity e) {
        if (!registry.valid(e)) return sum.add(0);
        if (positions.contains(e)) {
            sum.add_float(positions.get(e).x);
            sum.add_float(positions.get(e).y);
        }
        if (velocities.contains(e)) {
            sum.add_float(velocities.get(e).x);
            sum.add_float(velocities.get(e).y);
        }
    }

    void sum_entities(Checksum &sum, Ids ids) {
        sum.add(size());
        for (entity e : ids) sum_entity(sum, e);
    }
};

// Forest keeps siblings in a doubly linked list, and checks nothing.
struct Forest : World {
    Storage<Links> &links = registry.storage<Links>();

    void link(entity e, Links &own, entity parent) {
        Links &above = links.get(parent);
        own.parent = parent;
        own.previous = none;
        own.next = above.first;
        if (above.first != none) links.get(above.first).previous = e;
        above.first = e;
    }

    void unlink(const Links &own) {
        if (own.parent == none) return;
        if (own.previous != none) links.get(own.previous).next = own.next;
        else links.get(own.parent).first = own.next;
        if (own.next != none) links.get(own.next).previous = own.previous;
    }

    entity spawn_under(entity parent, Position p, Velocity v) {
        const entity e = spawn(p, v);
        Links &own = links.emplace(e);
        if (parent != none) link(e, own, parent);
        return e;
    }

    // destroy_tree does not unlink what dies together. It returns the sibling after e.
    entity destroy_tree(entity e) {
        const Links own = links.get(e);
        for (entity child = own.first; child != none;) child = destroy_tree(child);
        registry.destroy(e);
        return own.next;
    }

    // move_tree copies and destroys in one walk. It returns the copy and the sibling after e.
    std::pair<entity, entity> move_tree(entity e, Forest &to, entity parent) {
        const Links own = links.get(e);
        const entity copy = to.spawn_under(parent, positions.get(e), velocities.get(e));
        for (entity child = own.first; child != none;) child = move_tree(child, to, copy).second;
        registry.destroy(e);
        return {copy, own.next};
    }

    std::uint64_t tree_sum(entity e) {
        Checksum sum;
        for (entity child = links.get(e).first; child != none; child = links.get(child).next) {
            sum.value += tree_sum(child);
        }
        sum_entity(sum, e);
        return sum.value;
    }

    void sum_forest(Checksum &sum, Ids ids) {
        sum.add(size());
        for (entity e : ids) {
            sum_entity(sum, e);
            if (!registry.valid(e)) continue;
            if (const entity parent = links.get(e).parent; parent != none) sum_entity(sum, parent);
            else sum.add(tree_sum(e));
        }
    }
};

// The timed loops. Each is flattened, so that the compiler's limit on how much one file
// may grow does not leave calls in it that a small program would not have.

[[gnu::noipa, gnu::flatten]] double get_each(const Storage<Position> &positions, Ids ids) {
    double total = 0;
    for (entity e : ids) total += positions.get(e).x;
    return total;
}

[[gnu::noipa, gnu::flatten]] void spawn_each(World &w, Population &p) {
    for (int i = 0, n = p.size(); i < n; i++) p.ids[i] = w.spawn(p.positions[i], p.velocities[i]);
}

[[gnu::noipa, gnu::flatten]] void spawn_batch(World &w, Population &p) {
    w.registry.create(p.ids.begin(), p.ids.end());
    w.positions.insert(p.ids.begin(), p.ids.end(), p.positions.begin());
    w.velocities.insert(p.ids.begin(), p.ids.end(), p.velocities.begin());
}

[[gnu::noipa, gnu::flatten]] void add_each(Storage<Velocity> &velocities, const Population &p) {
    for (int i = 0, n = p.size(); i < n; i++) velocities.emplace(p.ids[i], p.velocities[i]);
}

[[gnu::noipa, gnu::flatten]] void remove_each(Storage<Velocity> &velocities, Ids ids) {
    for (entity e : ids) velocities.erase(e);
}

[[gnu::noipa, gnu::flatten]] void destroy_each(World &w, Ids ids) {
    for (entity e : ids) w.registry.destroy(e);
}

[[gnu::noipa, gnu::flatten]] void spawn_forest(Forest &w, Population &p) {
    for (int root = 0, n = p.size(); root < n; root += tree_size) {
        for (int k = 0; k < tree_size; k++) {
            const entity parent = k == 0 ? none : p.ids[root + parent_in_tree[k]];
            p.ids[root + k] = w.spawn_under(parent, p.positions[root + k], p.velocities[root + k]);
        }
    }
}

[[gnu::noipa, gnu::flatten]] void reparent_each(Forest &w, std::span<const std::pair<entity, entity>> adoptions) {
    for (auto [child, parent] : adoptions) {
        Links &own = w.links.get(child);
        w.unlink(own);
        w.link(child, own, parent);
    }
}

[[gnu::noipa, gnu::flatten]] void cascade_each(Forest &w, Ids roots) {
    for (entity root : roots) {
        w.unlink(w.links.get(root));
        w.destroy_tree(root);
    }
}

[[gnu::noipa, gnu::flatten]] void move_each(Forest &from, Forest &to, std::span<entity> roots) {
    for (entity &root : roots) {
        from.unlink(from.links.get(root));
        root = from.move_tree(root, to, none).first;
    }
}

// The rounds.

void warm(auto &w, auto fill, Population &p) {
    fill(w, p);
    w.registry.clear();
}

void warm_and_fill(auto &w, auto fill, Population &p) {
    warm(w, fill, p);
    fill(w, p);
}

std::vector<Ids> halves(Ids ids) { return {ids.first(ids.size() / 2), ids.subspan(ids.size() / 2)}; }

void get_round(Sample &s, Population &p) {
    World w;
    warm_and_fill(w, spawn_each, p);
    Random r{seed_shuffle};
    for (int i = p.size() - 1; i > 0; i--) std::swap(p.ids[i], p.ids[r.below(i + 1)]);
    s.sum.add_float(get_each(w.positions, p.ids));
    double total = 0;
    s.time([&] { total = get_each(w.positions, p.ids); });
    s.sum.add_float(total);
}

template <auto fill> void spawn_round(Sample &s, Population &p) {
    World w;
    warm(w, fill, p);
    s.time([&] { fill(w, p); });
    w.sum_entities(s.sum, p.ids);
}

void spawn_still(World &w, Population &p) {
    spawn_each(w, p);
    remove_each(w.velocities, p.ids);
}

void add_remove_round(Sample &s, Population &p) {
    World w;
    warm_and_fill(w, spawn_still, p);
    s.time([&] { add_each(w.velocities, p); });
    w.sum_entities(s.sum, p.ids);
    s.time([&] { remove_each(w.velocities, p.ids); });
    w.sum_entities(s.sum, p.ids);
}

void destroy_round(Sample &s, Population &p) {
    World w;
    warm_and_fill(w, spawn_each, p);
    for (Ids half : halves(p.ids)) {
        s.time([&] { destroy_each(w, half); });
        w.sum_entities(s.sum, p.ids);
    }
}

void forest_build_round(Sample &s, Population &p) {
    Forest w;
    warm(w, spawn_forest, p);
    s.time([&] { spawn_forest(w, p); });
    w.sum_forest(s.sum, p.ids);
}

// draw_relinks returns pairs of a node and its new parent, none of which closes a cycle.
std::vector<std::pair<int, int>> draw_relinks(int n) {
    std::vector<int> parents(n, no_parent);
    for (int i = 0; i < n; i++) {
        if (const int k = i % tree_size; k != 0) parents[i] = i - k + parent_in_tree[k];
    }
    Random r{seed_reparent};
    std::vector<std::pair<int, int>> relinks;
    while (int(relinks.size()) < n / 10) {
        const int node = r.below(n), parent = r.below(n);
        int above = parent;
        while (above != no_parent && above != node) above = parents[above];
        if (above == no_parent) {
            relinks.emplace_back(node, parent);
            parents[node] = parent;
        }
    }
    return relinks;
}

void reparent_round(Sample &s, Population &p) {
    const auto relinks = draw_relinks(p.size());
    Forest w;
    warm_and_fill(w, spawn_forest, p);
    std::vector<std::pair<entity, entity>> adoptions;
    for (auto [node, parent] : relinks) adoptions.emplace_back(p.ids[node], p.ids[parent]);
    s.time([&] { reparent_each(w, adoptions); });
    w.sum_forest(s.sum, p.ids);
}

void cascade_round(Sample &s, Population &p) {
    Forest w;
    warm_and_fill(w, spawn_forest, p);
    const auto roots = p.roots();
    for (Ids half : halves(roots)) {
        s.time([&] { cascade_each(w, half); });
        w.sum_forest(s.sum, p.ids);
    }
}

void move_round(Sample &s, Population &p) {
    Forest from, to;
    warm(to, spawn_forest, p);
    warm_and_fill(from, spawn_forest, p);
    auto roots = p.roots();
    s.time([&] { move_each(from, to, roots); });
    from.sum_forest(s.sum, p.ids);
    to.sum_forest(s.sum, roots);
}

}  // namespace

int main() {
    const std::map<std::string, void (*)(Sample &, Population &)> rounds = {
        {"get", get_round},
        {"spawn", spawn_round<spawn_each>},
        {"spawn-batch", spawn_round<spawn_batch>},
        {"add-remove", add_remove_round},
        {"destroy", destroy_round},
        {"forest-build", forest_build_round},
        {"reparent", reparent_round},
        {"cascade", cascade_round},
        {"move", move_round},
    };
    std::string name;
    for (int size; std::cin >> name >> size;) {
        const auto round = rounds.find(name);
        if (round == rounds.end()) {
            std::cerr << "no EnTT baseline for " << name << '\n';
            return 1;
        }
        Population population(size);
        Sample sample;
        round->second(sample, population);
        std::cout << sample.cost.count() << ' ' << sample.sum.value << std::endl;
    }
}
