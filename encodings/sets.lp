% Hands sets of nodes to Python as bit masks, which is far quicker than reading atoms.
% Input:  report(Set, Node), with sets numbered from 0; reports(Count); size(Nodes).
% Output: the cost vector, in words of 30 bits, the last set's highest word first.

words(Nodes / 30 + 1) :- size(Nodes).

#minimize { 2 ** (Node \ 30) @ Set * Words + Node / 30, Node : report(Set, Node), words(Words) }.

% A word with no member still takes its place.
#minimize { 0 @ 0 .. Count * Words - 1 : reports(Count), words(Words) }.
