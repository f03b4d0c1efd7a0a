% A path that breaks the condition of Theorem 1 of Scott, Valdano and Assaad (2026): from a
% cluster to its own indicator, with nothing but colliders among the clusters in between.
% Input:  edge/2, confounded/2, latent/1, substantive/1, owns(Cluster, Indicator).
% Output: start(Cluster), and step(From, To, Kind): 0 for ->, 1 for <->, 2 for <-.

#defined edge/2.
#defined confounded/2.
#defined latent/1.
#defined substantive/1.
#defined owns/2.

% The theorem knows no latent vertices, so they are projected out first.
causes(From, To) :- edge(From, To).
causes(From, To) :- causes(From, Middle), latent(Middle), edge(Middle, To).
shows(Vertex, Vertex) :- confounded(Vertex, _).
shows(Vertex, Vertex) :- confounded(_, Vertex).
shows(Latent, Vertex) :- latent(Latent), causes(Latent, Vertex).

joined(From, To, 0) :- causes(From, To).
joined(To, From, 2) :- causes(From, To).
joined(From, To, 1) :- latent(Latent), causes(Latent, From), causes(Latent, To).
joined(From, To, 1) :- confounded(One, Other), shows(One, From), shows(Other, To).
joined(To, From, 1) :- joined(From, To, 1).

{ start(Cluster) : owns(Cluster, _) } = 1.
goal(Indicator) :- start(Cluster), owns(Cluster, Indicator).

% Only the first edge may leave by a tail, and only the last may arrive by one.
may_leave(From, 0 .. 2) :- start(From).
may_leave(From, 1 .. 2) :- step(_, From, _), substantive(From).
may_arrive(To, 0 .. 2) :- goal(To).
may_arrive(To, 0 .. 1) :- substantive(To), not start(To).
open(From, To, Kind) :- joined(From, To, Kind), may_leave(From, Kind), may_arrive(To, Kind).

{ step(From, To, Kind) } :- open(From, To, Kind), From != To.
:- substantive(From), 2 { step(From, To, Kind) }.
:- substantive(To), 2 { step(From, To, Kind) }.

arrives(From) :- step(From, To, _), goal(To).
:- not arrives(_).

% The path takes no detour from a vertex that is next to the indicator.
:- open(From, To, _), goal(To), not arrives(From).

#show start/1.
#show step/3.
